fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tune_the_allocator();
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    ptc_gateway::internals::run(trim_heap)
}

/// By itself glibc gives back only the top of its heap, which one live allocation pins.
fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "malloc_trim has no safe wrapper")]
    // SAFETY: it takes a plain integer, and locks the heap itself.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Left alone, glibc keeps freed buffers of up to 32 MiB in a heap for each thread, and the process
/// outgrows its body budget several times over. Its fast bins only cost time here, since it empties
/// them for every buffer.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "mallopt has no safe wrapper")]
fn tune_the_allocator() {
    for (parameter, value) in [
        (libc::M_ARENA_MAX, 1),
        (libc::M_MXFAST, 0),
        (libc::M_MMAP_THRESHOLD, 2 << 20),
        (libc::M_TRIM_THRESHOLD, 16 << 20),
    ] {
        // SAFETY: it takes plain integers, and no other thread has been started yet.
        unsafe { libc::mallopt(parameter, value) };
    }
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
