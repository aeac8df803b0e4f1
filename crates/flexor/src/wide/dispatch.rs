//! Picks an instruction set at run time, and runs a kernel with it.

use std::fmt;
use std::sync::OnceLock;

use fearless_simd::{Level, Simd};

use super::Lane;
use super::register::Wide;

/// Work that can run at any width. Mark `run` `#[inline(always)]`.
pub trait Job {
    type Output;

    fn run<L: Lane>(self, token: L::Token) -> Self::Output;
}

/// A set of vector instructions that this processor has. Every set gives the same bits.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Registers);

#[derive(Clone, Copy, Debug)]
enum Registers {
    OneLane,
    /// What the build may assume without asking the processor.
    Baseline,
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    Avx2(fearless_simd::Avx2),
}

impl InstructionSet {
    /// Plain scalar code.
    pub const ONE_LANE: Self = Self(Registers::OneLane);

    /// The widest set that this processor has.
    pub fn best() -> Self {
        static BEST: OnceLock<InstructionSet> = OnceLock::new();
        *BEST.get_or_init(|| Self::available().last().unwrap_or(Self::ONE_LANE))
    }

    /// Every set that this processor has, narrowest first. A build with no optimisation has only
    /// [`ONE_LANE`](Self::ONE_LANE), since its wide code would need megabytes of stack.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let detected = Level::new().as_avx2().map(Registers::Avx2);
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let detected = None;
        let always = [Registers::OneLane, Registers::Baseline];
        let all = always.into_iter().chain(detected);
        all.take(if cfg!(unoptimized) { 1 } else { usize::MAX }).map(Self)
    }

    /// Its usual name, such as `AVX2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Registers::OneLane => "scalar",
            Registers::Baseline => BASELINE_NAME,
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Registers::Avx2(_) => "AVX2",
        }
    }

    /// How many problems it works on at once.
    pub fn width(self) -> usize {
        struct Width;
        impl Job for Width {
            type Output = usize;

            fn run<L: Lane>(self, _: L::Token) -> usize {
                L::WIDTH
            }
        }
        self.run(Width)
    }

    /// Internal: runs a job with these instructions.
    #[doc(hidden)]
    pub fn run<J: Job>(self, job: J) -> J::Output {
        if cfg!(unoptimized) {
            return job.run::<f32>(());
        }
        match self.0 {
            Registers::OneLane => job.run::<f32>(()),
            Registers::Baseline => run_baseline(job),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Registers::Avx2(simd) => run_wide(simd, job),
        }
    }
}

impl Default for InstructionSet {
    fn default() -> Self {
        Self::best()
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

const BASELINE_NAME: &str = if cfg!(target_feature = "sse2") {
    "SSE2"
} else if cfg!(all(target_arch = "aarch64", target_feature = "neon")) {
    "NEON"
} else if cfg!(target_feature = "simd128") {
    "SIMD128"
} else {
    "scalar"
};

fn run_baseline<J: Job>(job: J) -> J::Output {
    #[cfg(target_feature = "sse2")]
    if let Some(simd) = Level::baseline().as_sse2() {
        return run_wide(simd, job);
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    if let Some(simd) = Level::baseline().as_neon() {
        return run_wide(simd, job);
    }
    #[cfg(target_feature = "simd128")]
    if let Some(simd) = Level::baseline().as_wasm_simd128() {
        return run_wide(simd, job);
    }
    job.run::<f32>(())
}

fn run_wide<S: Simd, J: Job>(simd: S, job: J) -> J::Output {
    simd.vectorize(
        #[inline(always)]
        || job.run::<Wide<S>>(simd),
    )
}
