//! What a machine is to become, as the document that it boots from.
