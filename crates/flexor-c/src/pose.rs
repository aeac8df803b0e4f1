use flexor::{PoseRead, PoseWrite, Quat, Vec3};

use crate::boundary::{
    Array, Bone, Bool, Borrowed, Check, New, OutArray, Read, Result, Strided, Transform, Write,
};
use crate::skeleton::Skeleton;

handle! {
    /// A local transform for each bone: its own, or a view of the program's arrays.
    locked struct Pose as "pose" {
        pub(crate) skeleton: Skeleton,
        storage: Storage,
    }
}

growable! {
    /// Where a program keeps its local transforms: in one array of records, or in separate arrays.
    /// Each pointer is to the first float of bone 0, and each stride is the bytes from one bone to
    /// the next, or 0 if there are no gaps. Other bytes are never touched.
    struct PoseArrays as "pose_arrays" {
        /// For `translations`.
        translation_stride: u32 = 0,
        /// For `rotations`.
        rotation_stride: u32 = 0,
        /// For `scales`.
        scale_stride: u32 = 0,
        /// Rotations are stored as w, x, y, z.
        w_first: Bool = Bool::FALSE,
        /// A scale is one float. Writing a scale stores its X.
        uniform_scale: Bool = Bool::FALSE,
        /// Three floats for each bone.
        translations: Borrowed = Borrowed::NONE,
        /// Four floats for each bone, which are read as if brought to length 1.
        rotations: Borrowed = Borrowed::NONE,
        /// Three floats for each bone. If it is NULL, scales read as 1 and are not written.
        scales: Borrowed = Borrowed::NONE,
    }
}

enum Storage {
    Own(flexor::Pose),
    View(View),
}

struct View {
    translations: Strided<3>,
    rotations: Strided<4>,
    scales: Scales,
    w_first: bool,
}

enum Scales {
    None,
    Uniform(Strided<1>),
    Full(Strided<3>),
}

impl View {
    fn new(arrays: PoseArrays, count: usize) -> Result<Self> {
        let PoseArrays { translation_stride, rotation_stride, scale_stride, .. } = arrays;
        let translations =
            Strided::new(arrays.translations, translation_stride, count, &"arrays.translations")?;
        let rotations =
            Strided::new(arrays.rotations, rotation_stride, count, &"arrays.rotations")?;
        let scales = if arrays.scales.is_null() {
            Scales::None
        } else if arrays.uniform_scale.get() {
            Scales::Uniform(Strided::new(arrays.scales, scale_stride, count, &"arrays.scales")?)
        } else {
            Scales::Full(Strided::new(arrays.scales, scale_stride, count, &"arrays.scales")?)
        };
        let scales_overlap = match &scales {
            Scales::None => false,
            Scales::Uniform(it) => it.overlaps(&translations) || it.overlaps(&rotations),
            Scales::Full(it) => it.overlaps(&translations) || it.overlaps(&rotations),
        };
        if scales_overlap || translations.overlaps(&rotations) {
            refuse!(Invalid, "the arrays overlap; check their strides, which are in bytes");
        }
        Ok(Self { translations, rotations, scales, w_first: arrays.w_first.get() })
    }

    fn local(&self, index: usize) -> flexor::Transform {
        let [a, b, c, d] = self.rotations.get(index);
        flexor::Transform {
            translation: self.translations.get(index).into(),
            rotation: unit(Quat::from_array(if self.w_first {
                [b, c, d, a]
            } else {
                [a, b, c, d]
            })),
            scale: match &self.scales {
                Scales::None => Vec3::ONE,
                Scales::Uniform(scales) => Vec3::splat(scales.get(index)[0]),
                Scales::Full(scales) => scales.get(index).into(),
            },
        }
    }
}

/// At length 1. One that is off only by rounding keeps its bits, and so does one that is no
/// rotation, for the call to refuse.
fn unit(rotation: Quat) -> Quat {
    let squared = rotation.length_squared();
    if squared.is_normal() && (squared - 1.0).abs() > 1e-5 {
        rotation.normalize()
    } else {
        rotation
    }
}

impl PoseRead for Pose {
    fn bone_count(&self) -> usize {
        self.skeleton.bone_count()
    }

    fn local(&self, bone: flexor::Bone) -> flexor::Transform {
        match &self.storage {
            Storage::Own(pose) => pose[bone],
            Storage::View(view) => view.local(bone.index()),
        }
    }
}

impl PoseWrite for Pose {
    fn set_translation(&mut self, bone: flexor::Bone, translation: Vec3) {
        match &mut self.storage {
            Storage::Own(pose) => pose[bone].translation = translation,
            Storage::View(view) => view.translations.set(bone.index(), translation.into()),
        }
    }

    fn set_rotation(&mut self, bone: flexor::Bone, rotation: Quat) {
        let [x, y, z, w] = rotation.to_array();
        match &mut self.storage {
            Storage::Own(pose) => pose[bone].rotation = rotation,
            Storage::View(view) => {
                let stored = if view.w_first { [w, x, y, z] } else { [x, y, z, w] };
                view.rotations.set(bone.index(), stored);
            }
        }
    }

    fn set_scale(&mut self, bone: flexor::Bone, scale: Vec3) {
        match &mut self.storage {
            Storage::Own(pose) => pose[bone].scale = scale,
            Storage::View(view) => match &mut view.scales {
                Scales::None => {}
                Scales::Uniform(scales) => scales.set(bone.index(), [scale.x]),
                Scales::Full(scales) => scales.set(bone.index(), scale.into()),
            },
        }
    }
}

impl Pose {
    /// The pose, to be changed by something that was built for `skeleton`.
    pub(crate) fn of(&mut self, skeleton: &Skeleton) -> Result<&mut Self> {
        skeleton.fits(&self.skeleton, "pose").map(|()| self)
    }

    /// The pose, for something that reads all of it. Only a view can hold what is no transform.
    pub(crate) fn whole(&self, skeleton: &Skeleton, name: &str) -> Result<&Self> {
        skeleton.fits(&self.skeleton, name)?;
        if let Storage::View(view) = &self.storage {
            for index in 0..self.bone_count() {
                Transform::from(view.local(index)).check(&format_args!("{name}[{index}]"))?;
            }
        }
        Ok(self)
    }

    fn span(
        &self,
        first: Bone,
        count: u32,
    ) -> Result<impl ExactSizeIterator<Item = flexor::Bone> + use<>> {
        let bones = self.bone_count();
        match usize::try_from(first.0) {
            Ok(first) if first <= bones && count as usize <= bones - first => {
                Ok((first..first + count as usize).map(flexor::Bone::new))
            }
            _ => refuse!(OutOfRange, "{count} bones from {} pass the pose's {bones}", first.0),
        }
    }
}

export!(
    /// A pose with its own memory, at rest.
    fn flexor_pose_new(skeleton: &Skeleton, pose: New<Pose>) -> Result {
        pose.set(Pose { storage: Storage::Own(skeleton.rest_pose()), skeleton: skeleton.clone() })
    }

    /// A pose that reads and writes the program's arrays in place. They must have an item for each
    /// bone whenever the pose is used, and be writable unless it is only ever passed as const.
    fn flexor_pose_new_view(skeleton: &Skeleton, arrays: PoseArrays, pose: New<Pose>) -> Result {
        let storage = Storage::View(View::new(arrays, skeleton.bone_count())?);
        pose.set(Pose { storage, skeleton: skeleton.clone() })
    }

    /// Points a view at other arrays, so that one view can serve a crowd.
    fn flexor_pose_set_view(pose: Write<Pose>, arrays: PoseArrays) -> Result {
        if let Storage::Own(_) = pose.storage {
            refuse!(Mismatch, "pose has its own memory, and is no view");
        }
        pose.storage = Storage::View(View::new(arrays, pose.bone_count())?);
        Ok(())
    }

    /// Puts every bone at rest.
    fn flexor_pose_reset(pose: Write<Pose>) -> Result {
        for bone in pose.skeleton.bones() {
            let rest = pose.skeleton.rest()[bone.index()];
            pose.set_local(bone, rest);
        }
        Ok(())
    }

    /// Makes `pose` the same as `source`.
    fn flexor_pose_copy(pose: Write<Pose>, source: Read<Pose>) -> Result {
        let source = source.whole(&pose.skeleton, "source")?;
        pose.copy_pose(source);
        Ok(())
    }

    /// Reads the local transforms of `count` bones, starting at `first`.
    fn flexor_pose_get(
        pose: Read<Pose>,
        first: Bone,
        locals: OutArray<Transform>,
        count: u32,
    ) -> Result {
        locals.fill(count, pose.span(first, count)?.map(|bone| pose.local(bone)))
    }

    /// Replaces the local transforms of `count` bones, starting at `first`. `locals` must not be
    /// memory that the pose is a view of.
    fn flexor_pose_set(
        pose: Write<Pose>,
        first: Bone,
        locals: Array<Transform>,
        count: u32,
    ) -> Result {
        for (bone, &local) in pose.span(first, count)?.zip(locals.items(&"locals", count)?) {
            pose.set_local(bone, local.into());
        }
        Ok(())
    }
);
