//! The Terraform language: modules, expressions and unknown values.
