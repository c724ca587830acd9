//! Versioned, locked documents in a folder, GCS or S3.
