//! Read-only findings about a project, a region or a Terraform plan.
