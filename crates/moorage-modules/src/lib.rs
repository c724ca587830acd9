//! Finds, fetches and caches Terraform modules.
