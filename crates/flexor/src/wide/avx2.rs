//! The few steps that the portable operations, and the compiler, do badly with AVX2.

#[cfg(target_arch = "x86")]
use std::arch::x86 as arch;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as arch;

use arch::{
    __m128, __m256, _mm_set1_ps, _mm256_add_ps, _mm256_mul_ps, _mm256_permute_ps, _mm256_set_m128,
    _mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
};
use glam::{Affine3A, Vec3A};

fearless_simd::kernel!(
    /// Transposes each block of four lanes on its own.
    #[inline(always)]
    pub(super) fn transposed(avx2: Avx2, rows: [__m256; 4]) -> [__m256; 4] {
        let [a, b, c, d] = rows;
        let ab_low = _mm256_unpacklo_ps(a, b);
        let ab_high = _mm256_unpackhi_ps(a, b);
        let cd_low = _mm256_unpacklo_ps(c, d);
        let cd_high = _mm256_unpackhi_ps(c, d);
        [
            _mm256_shuffle_ps::<0b01_00_01_00>(ab_low, cd_low),
            _mm256_shuffle_ps::<0b11_10_11_10>(ab_low, cd_low),
            _mm256_shuffle_ps::<0b01_00_01_00>(ab_high, cd_high),
            _mm256_shuffle_ps::<0b11_10_11_10>(ab_high, cd_high),
        ]
    }
);

fearless_simd::kernel!(
    /// `outer * inner` with glam's bits, two columns at a time.
    #[inline(always)]
    pub(super) fn matrix_product(avx2: Avx2, outer: Affine3A, inner: Affine3A) -> Affine3A {
        let twice = |column: Vec3A| _mm256_set_m128(bytemuck::cast(column), bytemuck::cast(column));
        let rotate = |columns: __m256| {
            let by_x =
                _mm256_mul_ps(twice(outer.x_axis), _mm256_permute_ps::<0b00_00_00_00>(columns));
            let by_y =
                _mm256_mul_ps(twice(outer.y_axis), _mm256_permute_ps::<0b01_01_01_01>(columns));
            let by_z =
                _mm256_mul_ps(twice(outer.z_axis), _mm256_permute_ps::<0b10_10_10_10>(columns));
            _mm256_add_ps(_mm256_add_ps(by_x, by_y), by_z)
        };
        let [x_and_y, z_and_translation]: [__m256; 2] = bytemuck::cast(inner);
        // Adding -0 changes no bit of the Z axis.
        let offset =
            _mm256_set_m128(bytemuck::cast::<_, __m128>(outer.translation), _mm_set1_ps(-0.0));
        bytemuck::cast([rotate(x_and_y), _mm256_add_ps(rotate(z_and_translation), offset)])
    }
);
