//! Whatever is missing, `Cuda::new` says what to install.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use sparse_jacobian::Cuda;

/// Runs the calling test again in a process of its own, which has these variables and cannot load these
/// libraries. There, opening a device must fail with `advice`.
fn refuses(variables: &[(&str, &str)], hidden: &[&str], advice: &str) {
    if env::var_os("IS_RERUN").is_some() {
        return println!("{}", Cuda::new(0).unwrap_err());
    }
    let test = std::thread::current().name().expect("a test's name").to_owned();
    // The search for a library ends at the first file of its name.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test.replace("::", "-"));
    fs::create_dir_all(&folder).unwrap();
    hidden.iter().for_each(|library| fs::write(folder.join(library), "").unwrap());
    let path = format!("{}:{}", folder.display(), env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let rerun = Command::new(env::current_exe().unwrap())
        .args([&test, "--exact", "--include-ignored", "--nocapture"])
        .envs(variables.iter().copied().chain([("IS_RERUN", ""), ("LD_LIBRARY_PATH", &path)]))
        .output()
        .unwrap();
    assert!(rerun.status.success() && String::from_utf8_lossy(&rerun.stdout).contains(advice), "{rerun:?}");
}

#[test]
fn without_a_driver() {
    refuses(&[], &["libcuda.so.1"], "was not found; install an NVIDIA driver");
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_driver_that_is_too_old() {
    refuses(&[("EMULATED_CUDA_DRIVER", "11080")], &[], "runs CUDA 11 at most; install an NVIDIA driver");
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_driver_without_nvrtc() {
    refuses(&[], &["libnvrtc.so.12", "libnvrtc.so.13"], "the wheel `nvidia-cuda-nvrtc`");
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_driver_that_is_older_than_nvrtc() {
    refuses(&[("EMULATED_CUDA_DRIVER", "12040")], &["libnvrtc.so.12"], "(tried libnvrtc.so.12)");
}

#[test]
#[ignore = "needs tests/emulated-cuda/run"]
fn emulated_gpu_that_nvrtc_has_dropped() {
    refuses(&[("EMULATED_CUDA_ARCHITECTURE", "60")], &["libnvrtc.so.12"], "an sm_60 GPU");
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_gpu_that_is_not_there() {
    for ordinal in [99, usize::MAX / 2 + 1] {
        assert!(Cuda::new(ordinal).unwrap_err().to_string().contains("there is no such GPU"));
    }
}
