//! A thin Google Cloud client, and one file per resource kind.
