//! Looks at 64 bytes at once, with the processor's vector instructions.
//!
//! Where matches lie only a few bytes apart, as the brackets of JSON or the line breaks of a plan do, this is several
//! times faster than a search for each.

use wide::u8x64;

/// One bit for each byte of a window, the first byte in the lowest bit.
pub type Bits = u64;

/// A stretch of [`Window::BYTES`] bytes.
#[derive(Clone, Copy)]
pub struct Window(u8x64);

impl Window {
    pub const BYTES: usize = 64;

    /// The start of `bytes`. If they are too few, zeros fill the window.
    #[inline(always)]
    pub fn new(bytes: &[u8]) -> Self {
        Self(u8x64::from_array(bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut filled = [0; Self::BYTES];
            filled[..bytes.len()].copy_from_slice(bytes);
            filled
        })))
    }

    /// The bytes that equal `byte`.
    #[inline(always)]
    pub fn find(self, byte: u8) -> Bits {
        self.0.simd_eq(u8x64::splat(byte)).to_bitmask()
    }

    /// The bytes that equal `byte` in all but the `ignored` bits.
    #[inline(always)]
    pub fn find_ignoring(self, byte: u8, ignored: u8) -> Bits {
        Self(self.0 | u8x64::splat(ignored)).find(byte | ignored)
    }
}

/// Where `byte`, which is not zero, stands in `text`.
#[inline(always)]
pub fn find_all(text: &str, byte: u8) -> impl Iterator<Item = usize> {
    let windows = text.as_bytes().chunks(Window::BYTES).enumerate();
    windows.flat_map(move |(index, bytes)| {
        positions(Window::new(bytes).find(byte)).map(move |at| index * Window::BYTES + at)
    })
}

/// Hands over each part that `text.split('\n')` gives.
#[inline(always)]
pub fn each_line<'a>(text: &'a str, mut take: impl FnMut(&'a str)) {
    let mut start = 0;
    find_all(text, b'\n').for_each(|end| {
        take(&text[start..end]);
        start = end + 1;
    });
    take(&text[start..]);
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn positions(mut bits: Bits) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(bits)?.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_found_in_a_window_of_any_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..2 * Window::BYTES {
            let bytes: Vec<u8> = (0..length).map(|_| b"{[a\xfb"[random.usize(..4)]).collect();
            let among = |wanted: &[u8]| {
                Vec::from_iter((0..length.min(Window::BYTES)).filter(|at| wanted.contains(&bytes[*at])))
            };
            let window = Window::new(&bytes);
            assert_eq!(Vec::from_iter(positions(window.find(b'{'))), among(b"{"));
            assert_eq!(Vec::from_iter(positions(window.find_ignoring(b'{', 0x20))), among(b"{["));
        }
    }
}
