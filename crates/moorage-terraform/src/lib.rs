//! Turns Terraform files into desired resources.
