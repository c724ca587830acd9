mod addons;
mod defaults;
mod documents;
mod nodes;
mod rules;
mod sample;
mod support;
mod yaml;
