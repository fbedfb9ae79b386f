//! Runs the command on small crates, as a user does.

mod fixture;
mod marking;
mod safety;
