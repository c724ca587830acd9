mod addons;
mod defaults;
mod documents;
mod rules;
mod sample;
mod support;
mod yaml;
