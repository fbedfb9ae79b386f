//! Shows how a set-up gets on. Each phase of `prepare` and `compile` is a `tracing` span.

use tracing_subscriber::fmt::format::FmtSpan;

/// Prints each phase to the standard error as it ends, with the time that it took.
pub fn show() {
    tracing_subscriber::fmt()
        .with_span_events(FmtSpan::CLOSE)
        .with_target(false)
        .with_writer(std::io::stderr)
        .init();
}
