/// Why a picture could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A side is zero or too long.
    #[error(
        "a picture cannot be {width} by {height} pixels: each side must be from 1 to {longest}"
    )]
    Size {
        /// The width asked for.
        width: usize,
        /// The height asked for.
        height: usize,
        /// The most pixels that a side may have.
        longest: usize,
    },
    /// The film has no such frame.
    #[error("there is no frame {frame}: the motion has {count}, numbered from 0")]
    Frame {
        /// The frame asked for.
        frame: usize,
        /// How many there are.
        count: usize,
    },
    /// A GIF would take too much memory.
    #[error("a GIF of {frames} frames is past the limit of {most} at {width} by {height} pixels")]
    LongGif {
        /// How many frames it would have.
        frames: usize,
        /// The width of each.
        width: usize,
        /// The height of each.
        height: usize,
        /// The most frames that it may have at that size.
        most: usize,
    },
    /// The PNG encoder failed.
    #[error("cannot encode the PNG: {0}")]
    Png(#[from] png::EncodingError),
    /// The GIF encoder failed.
    #[error("cannot encode the GIF: {0}")]
    Gif(#[from] gif::EncodingError),
}
