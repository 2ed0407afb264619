#!/bin/sh
# Installs Baton from a release's files, without root. It is all functions up to its last line, so a download that
# is cut short does nothing.

set -eu

# The release workflow fills this in, in the copy that it publishes.
RELEASE_URL=''
FILE_LIST=share/doc/baton/files
# Both programs of every release have this in them.
OWN_TEXT=BATON_AGENT_SOCKET

usage() {
    cat <<'USAGE'
Usage: install.sh [--from URL] [--prefix FOLDER] [--force]

  --from URL       where the release's archives and SHA256SUMS are; a folder will do (or $BATON_INSTALL_FROM)
  --prefix FOLDER  install under FOLDER/bin and FOLDER/share (or $BATON_INSTALL_PREFIX; default: ~/.local)
  --force          replace an lk or a memprove that another installer put there
USAGE
}

say() { printf '%s\n' "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

read_options() {
    from=${BATON_INSTALL_FROM:-$RELEASE_URL} prefix=${BATON_INSTALL_PREFIX:-} force=false
    while [ $# -gt 0 ]; do
        case $1 in
        --from | --prefix)
            [ -n "${2-}" ] || die "$1 needs a value"
            if [ "$1" = --from ]; then from=$2; else prefix=$2; fi
            shift
            ;;
        --from=?*) from=${1#*=} ;;
        --prefix=?*) prefix=${1#*=} ;;
        --force) force=true ;;
        -h | --help) usage && exit ;;
        *) usage >&2 && die "unknown option $1" ;;
        esac
        shift
    done
    [ -n "$from" ] || die "say where the release is, with --from URL"
    from=${from%/} prefix=${prefix:-$HOME/.local}
    case $prefix in
    /*) ;;
    \~ | \~/*) prefix=$HOME${prefix#?} ;;
    *) prefix=$PWD/$prefix ;;
    esac
    prefix=${prefix%/}
}

target_name() {
    case $(uname -m) in
    arm64) processor=aarch64 ;;
    amd64) processor=x86_64 ;;
    *) processor=$(uname -m) ;;
    esac
    case $(uname -s) in
    Linux) echo "$processor-unknown-linux-gnu" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    *) echo "$processor-$(uname -s)" ;;
    esac
}

# make_folder FOLDER: notes each folder that it creates, the deepest first.
make_folder() {
    [ ! -d "${1:-/}" ] || return 0
    make_folder "${1%/*}"
    # As when it ends in `..`.
    [ ! -d "$1" ] || return 0
    mkdir "$1" || die "could not create $1; choose another folder with --prefix"
    made="$1
$made"
}

# Puts back what was replaced, unless the install is complete.
clean_up() {
    set +e
    if ! $is_complete && [ -f "$work/placed" ]; then
        while read -r file; do
            if [ -e "$work/old/$file" ]; then mv -f "$work/old/$file" "$prefix/$file"; else rm -f "$prefix/$file"; fi
        done <"$work/placed" 2>/dev/null
    fi
    [ -z "$work" ] || rm -rf "$work"
    $is_complete || printf '%s' "$made" | while read -r folder; do rmdir "$folder" 2>/dev/null; done
}

# fetch NAME: into the work folder.
fetch() {
    if [ -d "$from" ]; then
        cp -- "$from/$1" "$work/$1"
    elif have curl; then
        curl --fail --silent --show-error --location --connect-timeout 30 --output "$work/$1" --url "$from/$1"
    elif have wget; then
        wget -q -T 30 -O "$work/$1" -- "$from/$1"
    else
        die "a download needs curl or wget"
    fi || die "could not get $from/$1"
}

checksum() {
    if have sha256sum; then
        sha256sum
    elif have shasum; then
        shasum -a 256
    else
        die "checking the download needs sha256sum or shasum"
    fi
}

# Leaves this system's archive, checked and unpacked, in $work/new.
download() {
    target=$(target_name)
    fetch SHA256SUMS
    line=$(grep -E "^[0-9a-f]{64} [ *]baton-[^/ ]+-$target\.tar\.gz$" "$work/SHA256SUMS" | tail -n 1)
    [ -n "$line" ] || die "$from has no archive for $target; \`cargo install\` builds Baton from its source"
    archive=${line##*[ *]}
    fetch "$archive"
    actual=$(checksum <"$work/$archive")
    [ "${actual%% *}" = "${line%% *}" ] ||
        die "$archive has the checksum ${actual%% *}, but SHA256SUMS says ${line%% *}; nothing was installed"
    mkdir "$work/new"
    tar -xzof "$work/$archive" -C "$work/new" --strip-components 1 || die "could not unpack $archive"
    [ -f "$work/new/$FILE_LIST" ] || die "$archive is no release of Baton: it lacks $FILE_LIST"
    version=$("$work/new/bin/lk" --version) ||
        die "the programs do not run on this system; on Linux they need glibc 2.35 or later"
}

is_own() { [ -f "$prefix/$FILE_LIST" ] && grep -qsF "$OWN_TEXT" "$1"; }

refuse_anothers_programs() {
    for program in "$prefix/bin/lk" "$prefix/bin/memprove"; do
        if ! $force && { [ -e "$program" ] || [ -L "$program" ]; } && ! is_own "$program"; then
            die "$program is not from a release of Baton; choose another --prefix, or replace it with --force"
        fi
    done
}

# place FILE: by renaming, so that a program that is running keeps its old file, and its name is never missing.
place() {
    make_folder "$prefix/${1%/*}"
    [ ! -d "$prefix/$1" ] || die "$prefix/$1 is a folder"
    if [ -e "$prefix/$1" ]; then
        mkdir -p "$work/old/${1%/*}"
        ln "$prefix/$1" "$work/old/$1" 2>/dev/null || cp -p "$prefix/$1" "$work/old/$1"
    fi
    echo "$1" >>"$work/placed"
    mv -f "$work/new/$1" "$prefix/$1" || die "could not write $prefix/$1"
}

place_all() {
    grep -vx -e bin/lk -e "$FILE_LIST" "$work/new/$FILE_LIST" | sort -r >"$work/others"
    # The list first, by which a second try knows what a killed one has left. The programs last, and together.
    place "$FILE_LIST"
    while read -r other; do place "$other"; done <"$work/others"
    place bin/lk
    is_complete=true
}

remove_older_files() {
    [ -f "$work/old/$FILE_LIST" ] || return 0
    grep -vxFf "$prefix/$FILE_LIST" "$work/old/$FILE_LIST" | grep '^share/' | grep -vF .. |
        while read -r file; do rm -f "$prefix/$file" || true; done
}

say_what_is_next() {
    say "Installed Baton ${version##* } in $prefix/bin."
    case :$PATH: in
    *":$prefix/bin:"* | *":$prefix/bin/:"*)
        found=$(command -v lk || true)
        cmp -s "$found" "$prefix/bin/lk" || say "Another lk comes first on your PATH: $found"
        ;;
    *)
        say "That folder is not on your PATH. Add this line to your shell's profile, and open a new terminal:"
        say "  export PATH=\"$(printf '%s' "$prefix" | sed 's/[\\"$`]/\\&/g')/bin:\$PATH\""
        ;;
    esac
    if is_own "$work/old/bin/lk"; then
        say "Live runs go on, and a daemon restarts by itself."
    else
        say "Next, in a project: lk doctor"
    fi
}

main() {
    read_options "$@"
    refuse_anothers_programs
    made='' work='' is_complete=false
    trap clean_up EXIT
    trap 'exit 1' HUP INT TERM
    make_folder "$prefix"
    # On the same file system, since only there is a move a rename.
    work=$(mktemp -d "$prefix/.baton-install.XXXXXX") || die "could not write in $prefix; choose another with --prefix"
    download
    place_all
    remove_older_files
    say_what_is_next
}

main "$@"
