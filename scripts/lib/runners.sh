# shellcheck shell=bash
# The test runners that the proof evaluation's projects use. Source it after lib.sh.

PYTEST_PACKAGES=(pytest==9.2.0 iniconfig==2.3.1 packaging==26.4 pluggy==1.7.0 pygments==2.21.1)
JEST_VERSION=30.5.2

# With the system's Python, which is the one that a scene has.
install_pytest() { /usr/bin/pip3 install --quiet --target "$1" "${PYTEST_PACKAGES[@]}"; }

install_jest() { npm_install "$1" "jest@$JEST_VERSION"; }

need_test_runners() {
    need_programs make node:nodejs npm /usr/bin/pip3:python3-pip
    need_tool pytest "${PYTEST_PACKAGES[*]}" install_pytest
    need_tool jest "$JEST_VERSION" install_jest
}
