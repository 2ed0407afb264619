# shellcheck shell=bash
# What the test kit's forges need. Source it after lib.sh and project_tools.sh.

GITEA_VERSION=1.25.5
GITHUB_DESCRIPTION_VERSION=24.0.0
GITHUB_ENTERPRISE_VERSION=3.19

install_gitea() { conda_install "$1" "gitea=$GITEA_VERSION"; }

# The package has 400 MB of descriptions, of which the tests read one.
install_github_description() {
    npm_install "$1" "@octokit/openapi@$GITHUB_DESCRIPTION_VERSION"
    mv "$1/node_modules/@octokit/openapi/generated/ghes-$GITHUB_ENTERPRISE_VERSION.json" "$1/description.json"
    rm -r "$1/node_modules"
}

need_gitea() { need_tool gitea "$GITEA_VERSION" install_gitea; }

need_github_description() {
    need_programs node:nodejs npm
    need_tool github-api "$GITHUB_DESCRIPTION_VERSION $GITHUB_ENTERPRISE_VERSION" install_github_description
}
