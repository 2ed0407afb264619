mod both;
mod project;
