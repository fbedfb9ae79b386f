//! How a test asks for a CUDA device.

/// A test that calls `$body` with a `&Cuda`. It shows as skipped unless ignored tests are asked for:
/// `tests/emulated-cuda/run cargo test --features cuda -- --include-ignored`, or the same on a GPU.
macro_rules! cuda_test {
    ($name:ident, $body:expr) => {
        #[test]
        #[ignore = "needs `--features cuda` and a CUDA device"]
        fn $name() -> Result<(), Box<dyn std::error::Error>> {
            #[cfg(feature = "cuda")]
            return Ok(($body)(&sparse_jacobian::Cuda::new(0)?)?);
            #[cfg(not(feature = "cuda"))]
            Err("this test needs `--features cuda`".into())
        }
    };
}

pub(crate) use cuda_test;
