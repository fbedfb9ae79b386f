//! The attributes of `sparse-jacobian`.
