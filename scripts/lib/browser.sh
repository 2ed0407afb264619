# shellcheck shell=bash
# What the app's tests, its screenshot and the check of its script need. Source it after lib.sh.

PLAYWRIGHT_VERSION=1.64.1
TYPESCRIPT_VERSION=5.9.3
OXLINT_VERSION=1.14.0

install_playwright() { npm_install "$1" "playwright-core@$PLAYWRIGHT_VERSION"; }

install_script_checkers() { npm_install "$1" "typescript@$TYPESCRIPT_VERSION" "oxlint@$OXLINT_VERSION"; }

need_browser() {
    need_programs node:nodejs npm chromium
    need_tool playwright "$PLAYWRIGHT_VERSION" install_playwright
}

check_app_script() {
    local scripts=(crates/app/assets/*.js) bin=$TOOLS/script-checkers/node_modules/.bin
    need_programs node:nodejs npm
    need_tool script-checkers "$TYPESCRIPT_VERSION $OXLINT_VERSION" install_script_checkers
    "$bin/tsc" --allowJs --checkJs --noEmit --strict --target es2024 --moduleDetection force "${scripts[@]}"
    "$bin/oxlint" --deny-warnings "${scripts[@]}" tests/it/app
    # It names fields only in order to leave them out.
    "$bin/oxlint" --deny-warnings --allow no-unused-vars crates/engine/src/claude/guard.js
}
