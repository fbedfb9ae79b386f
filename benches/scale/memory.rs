//! The peak of this process's resident memory, as Linux reports it.

use std::fs;

use crate::harness::Outcome;

/// Hands free memory back to Linux, and has it count the peak from here.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn reset_peak() -> Outcome {
    // SAFETY: this is glibc's signature, and any argument is valid.
    unsafe extern "C" {
        safe fn malloc_trim(padding: usize) -> std::ffi::c_int;
    }
    malloc_trim(0);
    Ok(fs::write("/proc/self/clear_refs", "5")?)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn reset_peak() -> Outcome {
    Err("measuring memory needs Linux with glibc".into())
}

/// In MiB.
pub fn peak() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kibibytes.ok_or("the peak memory is not reported")?.trim().parse::<f64>()? / 1024.0)
}
