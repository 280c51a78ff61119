//! The binary's heap. mimalloc has the small blocks, on which it is faster than glibc. The system's
//! allocator has the others, since the memory limit needs a large body to be resized without a copy, and unmapped at once.

/// Left alone, glibc keeps freed buffers of up to 32 MiB in a heap for each thread, and the process
/// outgrows its body budget several times over. Its fast bins only cost time here, since it empties
/// them for every buffer.
pub fn tune() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "mallopt has no safe wrapper")]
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

/// Gives free pages back. By itself glibc gives back only the top of its heap, which one live allocation pins.
pub fn trim() {
    #[cfg(feature = "mimalloc")]
    mimalloc::collect(true);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "malloc_trim has no safe wrapper")]
    // SAFETY: it takes a plain integer, and locks the heap itself.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(feature = "mimalloc")]
#[expect(unsafe_code, reason = "an allocator cannot be safe")]
mod by_size {
    use std::{
        alloc::{GlobalAlloc, Layout, System},
        sync::Once,
    };

    use mimalloc::MiMalloc;

    /// A connection's buffers must be above it. mimalloc's pages belong to one thread, and a trim cannot reach them all.
    const LARGEST_SMALL: usize = 1 << 10;

    #[global_allocator]
    static ALLOCATOR: BySize = BySize;

    struct BySize;

    /// By itself it maps 1 GiB at once, which `ulimit -d` counts as used. Rust allocates before `main` could say so.
    fn mimalloc() -> MiMalloc {
        const ARENA_KIB: std::ffi::c_long = 32 << 10;
        static CONFIGURE: Once = Once::new();
        CONFIGURE.call_once(|| mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KIB));
        MiMalloc
    }

    fn is_small(size: usize) -> bool {
        size <= LARGEST_SMALL
    }

    // Not inlined, since thousands of places call them.
    // SAFETY: a caller passes a block's own layout, so each block goes back to the allocator that it came from.
    unsafe impl GlobalAlloc for BySize {
        #[inline(never)]
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            unsafe { if is_small(layout.size()) { mimalloc().alloc(layout) } else { System.alloc(layout) } }
        }

        #[inline(never)]
        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            match is_small(layout.size()) {
                true => unsafe { mimalloc().alloc_zeroed(layout) },
                false => unsafe { System.alloc_zeroed(layout) },
            }
        }

        #[inline(never)]
        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            match is_small(layout.size()) {
                true => unsafe { MiMalloc.dealloc(block, layout) },
                false => unsafe { System.dealloc(block, layout) },
            }
        }

        #[inline(never)]
        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            match (is_small(layout.size()), is_small(size)) {
                (true, true) => unsafe { MiMalloc.realloc(block, layout, size) },
                (false, false) => unsafe { System.realloc(block, layout, size) },
                _ => unsafe {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                },
            }
        }
    }
}
