mod addresses;
mod both;
mod canned;
mod gitea;
mod github;
mod network;
mod project;
mod tokens;
