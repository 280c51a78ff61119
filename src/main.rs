fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tune_the_allocator();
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
