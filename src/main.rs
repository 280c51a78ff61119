mod allocator;

fn main() -> std::process::ExitCode {
    allocator::tune();
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    ptc_gateway::internals::run(allocator::trim)
}

/// A static glibc still loads the modules that nsswitch.conf names, such as systemd's. They bring
/// the host's glibc into the process, which crashes if that is another version.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "__nss_configure_lookup has no safe wrapper")]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are static C strings, and no other thread has been started yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
