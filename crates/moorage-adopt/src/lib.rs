//! Takes up what Terraform or kOps made.
