//! A cluster's certificate authorities.
