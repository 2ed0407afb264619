# shellcheck shell=bash
# Sourced by every script: installs the tools that are missing, and moves to the repository's root.
# Downloads go under target/tools, where crates/testkit/src/tools.rs looks for them.

set -euo pipefail

CLAUDE_VERSION=2.1.358
CLAUDE_INTEGRITY_X64=sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==
CLAUDE_INTEGRITY_ARM64=sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==
# The oldest that Baton accepts.
OLDEST_CLAUDE_VERSION=2.1.332
OLDEST_CLAUDE_INTEGRITY_X64=sha512-f4JWhzwYutJIHScC7/dYOPX6s28tt7ZADhsOi8zwOHq5fFPEuUeChh2NMfinSg0GrUckYxaeebC4h0DqiKzLcw==
OLDEST_CLAUDE_INTEGRITY_ARM64=sha512-BlHNEtK38KBPWU31F4lUSS9sHclCyfWbThT1CErvxxH8+XcljYLZlQwdyXBkTD62rw1TgfE1u1a+quMWS0NSJg==
CODEX_VERSION=0.177.3
CODEX_INTEGRITY_X64=sha512-l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg==
CODEX_INTEGRITY_ARM64=sha512-UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA==
MCP_SDK_VERSION=1.32.3
NEXTEST_VERSION=0.9.143
ZELLIJ_VERSION=0.43.1

cd "$(dirname "${BASH_SOURCE[0]}")/.."
TOOLS=$PWD/target/tools

say() { printf '%s\n' "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

have() { command -v "$1" >/dev/null; }

# need_programs PROGRAM[:PACKAGE]...: installs Debian's package for each program that is missing.
need_programs() {
    local wanted missing=() root=()
    for wanted; do
        have "${wanted%%:*}" || missing+=("${wanted#*:}")
    done
    ((${#missing[@]})) || return 0
    local by_hand="install these packages, then run this again: ${missing[*]}"
    have apt-get || die "there is no apt-get here; $by_hand"
    if ((EUID != 0)); then
        have sudo || die "there is no sudo here; as root, $by_hand"
        root=(sudo)
    fi
    say "Installing ${missing[*]}"
    # One unreachable source fails the update, while the others can still serve the install.
    "${root[@]}" apt-get update -qq >&2 || true
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >&2 ||
        die "apt-get failed; $by_hand"
}

# need_tool NAME VERSION INSTALLER: runs INSTALLER on an empty $TOOLS/NAME, unless that version is there.
need_tool() {
    local folder=$TOOLS/$1
    mkdir -p "$TOOLS"
    (
        flock 9
        [[ -f $folder/.version && $(<"$folder/.version") == "$2" ]] && exit
        say "Installing $1 $2 under target/tools"
        rm -rf "$folder"
        mkdir "$folder"
        "$3" "$folder" >&2
        # Written last, so that an interrupted install is done again.
        echo "$2" >"$folder/.version"
    ) 9>"$TOOLS/.lock"
}

# unpack_pinned FOLDER PACKAGE X64_INTEGRITY ARM64_INTEGRITY: ARCH in PACKAGE stands for x64 or arm64.
unpack_pinned() {
    local package expected archive actual
    case $(uname -m) in
    x86_64) package=${2/ARCH/x64} expected=$3 ;;
    aarch64) package=${2/ARCH/arm64} expected=$4 ;;
    *) die "$2 has no build for $(uname -m)" ;;
    esac
    need_programs node:nodejs npm
    cd "$1"
    archive=$(npm pack --loglevel=error "$package")
    actual=sha512-$(node -p 'crypto.createHash("sha512").update(fs.readFileSync(0)).digest("base64")' <"$archive")
    [[ $actual == "$expected" ]] || die "$archive has the checksum $actual, not the pinned $expected"
    tar --extract --file "$archive" --strip-components=1
    rm "$archive"
}

install_claude() {
    unpack_pinned "$1" "@anthropic-ai/claude-code-linux-ARCH@$CLAUDE_VERSION" \
        "$CLAUDE_INTEGRITY_X64" "$CLAUDE_INTEGRITY_ARM64"
}

install_oldest_claude() {
    unpack_pinned "$1" "@anthropic-ai/claude-code-linux-ARCH@$OLDEST_CLAUDE_VERSION" \
        "$OLDEST_CLAUDE_INTEGRITY_X64" "$OLDEST_CLAUDE_INTEGRITY_ARM64"
}

install_codex() {
    unpack_pinned "$1" "@openai/codex@$CODEX_VERSION-linux-ARCH" "$CODEX_INTEGRITY_X64" "$CODEX_INTEGRITY_ARM64"
    ln -s vendor/*/bin/codex codex
}

# npm_install FOLDER PACKAGE...
npm_install() {
    npm install --prefix "$1" --loglevel=error --ignore-scripts --no-audit --no-fund --no-package-lock \
        --save-exact "${@:2}"
}

install_mcp_sdk() { npm_install "$1" "@modelcontextprotocol/sdk@$MCP_SDK_VERSION"; }

install_zellij() {
    if have micromamba &&
        micromamba create --yes --quiet --prefix "$1/env" --override-channels --channel conda-forge \
            "zellij=$ZELLIJ_VERSION"; then
        ln -s env/bin "$1/bin"
    else
        say "Building zellij, which takes some minutes; with micromamba it would be a download"
        need_programs make perl
        cargo install --locked --root "$1" "zellij@$ZELLIJ_VERSION"
    fi
}

install_nextest() { cargo install --locked --root "$1" "cargo-nextest@$NEXTEST_VERSION"; }

need_rust() {
    [[ $(uname -s) == Linux ]] || die "these scripts need Linux"
    have cargo || die "cargo is missing; install Rust with rustup, then run this again"
    need_programs cc:build-essential
}

# All that a scene of the test kit needs: enough for the demo and the evaluation.
need_scene_tools() {
    need_rust
    need_programs git tmux bwrap:bubblewrap python3
    [[ -n ${BATON_TEST_CLAUDE-} ]] || need_tool claude "$CLAUDE_VERSION" install_claude
    [[ -n ${BATON_TEST_CODEX-} ]] || need_tool codex "$CODEX_VERSION" install_codex
}

need_nextest() {
    need_rust
    if ! have cargo-nextest; then
        need_tool nextest "$NEXTEST_VERSION" install_nextest
        PATH=$TOOLS/nextest/bin:$PATH
    fi
}

# offline COMMAND...: runs it with only loopback, where Baton's own sandbox can still start inside that.
offline() {
    local isolate=(bwrap --dev-bind / / --unshare-net --)
    if "${isolate[@]}" bwrap --dev-bind / / --unshare-user true 2>/dev/null; then
        CARGO_NET_OFFLINE=true "${isolate[@]}" "$@"
    else
        say "note: this system allows no nested namespaces, so the network stays reachable"
        "$@"
    fi
}
