mod archives;
mod locking;
mod overrides;
mod registry;
mod server;
mod site;
