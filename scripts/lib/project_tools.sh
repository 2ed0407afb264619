# shellcheck shell=bash
# Tools that people's projects and machines have, in the versions that tests use. Source it after lib.sh.

OLDEST_GIT_VERSION=2.34.1
MISE_VERSION=2026.4.3
ACTIONLINT_VERSION=1.7.12

# conda_install FOLDER PACKAGE: its programs are then in FOLDER/bin.
conda_install() {
    local conda
    conda=$(command -v micromamba || command -v conda) ||
        die "these tests need $2 from conda-forge; install micromamba or conda, then run this again"
    "$conda" create --yes --quiet --prefix "$1/env" --override-channels --channel conda-forge "$2"
    ln -s env/bin "$1/bin"
}

install_oldest_git() { conda_install "$1" "git=$OLDEST_GIT_VERSION"; }

install_mise() { conda_install "$1" "mise=$MISE_VERSION"; }

install_actionlint() { conda_install "$1" "actionlint=$ACTIONLINT_VERSION"; }

need_actionlint() { need_tool actionlint "$ACTIONLINT_VERSION" install_actionlint; }

need_oldest_git() { need_tool oldest-git "$OLDEST_GIT_VERSION" install_oldest_git; }

need_mise() { need_tool mise "$MISE_VERSION" install_mise; }

# Debian has it apart from Python, in a package without a program.
need_python_venv() { /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || need_programs ensurepip:python3-venv; }
