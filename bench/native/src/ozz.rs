//! Our skeletons and poses as ozz has them, and its jobs used as its own samples use them.

use flexor::glam::DAffine3;
use flexor::{Bone, Pose, Skeleton, Transform};
use harness::Result;
use ozz_animation_rs as ozz;
pub use ozz_animation_rs::{OzzRcBuf, SkinningJobRef, SoaTransform, ozz_rc_buf};
pub use ozz_glam::Mat4;
use ozz_glam::{Quat, Vec3, Vec3A};

use crate::figure::Limb;
use crate::goals::{EYE, FORWARD, UP, Wanted};

pub const NAME: &str = "ozz-animation-rs";

#[inline]
pub fn vector(vector: flexor::Vec3) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub fn matrix(matrix: flexor::Affine3A) -> Mat4 {
    Mat4::from_cols_array(&flexor::glam::Mat4::from(matrix).to_cols_array())
}

pub fn exact(matrix: &Mat4) -> DAffine3 {
    DAffine3::from_mat4(flexor::glam::Mat4::from_cols_array(&matrix.to_cols_array()).as_dmat4())
}

/// Poses one after another, four bones to an element.
pub fn locals(poses: &[Pose]) -> Vec<SoaTransform> {
    let four = |bones: &[Transform]| {
        let mut soa = SoaTransform::IDENTITY;
        for (lane, local) in bones.iter().enumerate() {
            soa.translation.set_vec3(lane, vector(local.translation));
            soa.rotation.set_quat(lane, Quat::from_array(local.rotation.to_array()));
            soa.scale.set_vec3(lane, vector(local.scale));
        }
        soa
    };
    poses.iter().flat_map(|pose| pose.chunks(4).map(four)).collect()
}

/// The inverse of [`locals`].
pub fn poses(locals: &[SoaTransform], bone_count: usize) -> Vec<Pose> {
    let local = |soa: &SoaTransform, lane| {
        Transform::at(soa.translation.vec3(lane).to_array())
            .with_rotation(soa.rotation.quat(lane).to_array())
            .with_scale(soa.scale.vec3(lane).to_array())
    };
    let pose = |locals: &[SoaTransform]| {
        Pose::from(
            (0..bone_count).map(|bone| local(&locals[bone / 4], bone % 4)).collect::<Vec<_>>(),
        )
    };
    locals.chunks(bone_count.div_ceil(4)).map(pose).collect()
}

pub struct Peer {
    skeleton: ozz::Skeleton,
}

impl Peer {
    /// The crate only reads skeletons from its own archives, so this writes one.
    pub fn new(skeleton: &Skeleton) -> Result<Self> {
        let count = skeleton.bone_count();
        let names: String = (0..count).map(|bone| format!("{bone}\0")).collect();
        let mut bytes = vec![u8::from(cfg!(target_endian = "little"))];
        bytes.extend(ozz::Skeleton::tag().bytes().chain([0]));
        bytes.extend(
            [ozz::Skeleton::version(), count as u32, names.len() as u32]
                .map(u32::to_ne_bytes)
                .concat(),
        );
        bytes.extend(names.bytes());
        let parent = |bone| skeleton.parent(bone).map_or(-1, |parent| parent.index() as i16);
        bytes.extend(skeleton.bones().flat_map(|bone| parent(bone).to_ne_bytes()));
        for SoaTransform { translation: t, rotation: r, scale: s } in
            locals(&[skeleton.rest_pose()])
        {
            let lanes = [0, 1, 2, 3].map(|lane| {
                [&t.vec3(lane).to_array()[..], &r.quat(lane).to_array(), &s.vec3(lane).to_array()]
                    .concat()
            });
            let rows = (0..10).flat_map(|row| lanes.each_ref().map(|numbers| numbers[row]));
            bytes.extend(rows.flat_map(f32::to_ne_bytes));
        }
        Ok(Self { skeleton: ozz::Skeleton::from_archive(&mut ozz::Archive::from_vec(bytes)?)? })
    }

    /// How many elements one pose has.
    pub fn stride(&self) -> usize {
        self.skeleton.num_soa_joints()
    }

    /// Updates the matrices of `from` and what hangs from it, no further than `to`.
    #[inline]
    pub fn to_model(
        &self,
        locals: &[SoaTransform],
        models: &mut [Mat4],
        from: Option<Bone>,
        to: Option<Bone>,
    ) -> Result {
        let mut job = ozz::LocalToModelJobRef::default();
        job.set_skeleton(&self.skeleton);
        job.set_input(locals);
        job.set_output(models);
        from.into_iter().for_each(|bone| job.set_from(bone.index() as i32));
        to.into_iter().for_each(|bone| job.set_to(bone.index() as i32));
        Ok(job.run()?)
    }

    pub fn blender(&self) -> Blender<'_> {
        let mut job = ozz::BlendingJob::default();
        job.set_skeleton(&self.skeleton);
        Blender(job)
    }
}

/// One job, kept for many characters so that it allocates once.
pub struct Blender<'a>(
    ozz::BlendingJob<&'a ozz::Skeleton, &'a [SoaTransform], ozz::OzzRcBuf<SoaTransform>>,
);

impl<'a> Blender<'a> {
    #[inline]
    pub fn blend(
        &mut self,
        [from, to]: [&'a [SoaTransform]; 2],
        weight: f32,
        blended: &ozz::OzzRcBuf<SoaTransform>,
    ) -> Result {
        let layers = self.0.layers_mut();
        layers.clear();
        layers.push(ozz::BlendingLayer::with_weight(from, 1.0 - weight));
        layers.push(ozz::BlendingLayer::with_weight(to, weight));
        self.0.set_output(blended.clone());
        Ok(self.0.run()?)
    }
}

pub struct Solvers {
    two_bone: ozz::IKTwoBoneJob,
    aim: ozz::IKAimJob,
}

impl Solvers {
    pub fn new() -> Self {
        let mut aim = ozz::IKAimJob::default();
        aim.set_forward(vector(FORWARD).into());
        aim.set_up(vector(UP).into());
        aim.set_offset(vector(EYE).into());
        Self { two_bone: ozz::IKTwoBoneJob::default(), aim }
    }

    /// The job alone: from model matrices to a correction for the first two joints.
    #[inline]
    pub fn limb_corrections(
        &mut self,
        limb: &Limb,
        wanted: &Wanted,
        models: &[Mat4],
    ) -> Result<[Quat; 2]> {
        let (job, [start, middle, end]) =
            (&mut self.two_bone, limb.joints.map(|joint| models[joint.index()]));
        job.set_start_joint(start);
        job.set_mid_joint(middle);
        job.set_end_joint(end);
        job.set_mid_axis(vector(-limb.hinge).into());
        job.set_target(vector(wanted.target).into());
        job.set_pole_vector(Vec3A::from(vector(wanted.pole)) - Vec3A::from_vec4(start.w_axis));
        job.run()?;
        Ok([job.start_joint_correction(), job.mid_joint_correction()])
    }

    #[inline]
    pub fn head_correction(
        &mut self,
        head: Bone,
        wanted: &Wanted,
        models: &[Mat4],
    ) -> Result<Quat> {
        let (job, joint) = (&mut self.aim, models[head.index()]);
        job.set_joint(joint);
        job.set_target(vector(wanted.target).into());
        job.set_pole_vector(Vec3A::from(vector(wanted.pole)) - Vec3A::from_vec4(joint.w_axis));
        job.run()?;
        Ok(job.joint_correction())
    }

    #[inline]
    pub fn solve_limb(
        &mut self,
        limb: &Limb,
        wanted: &Wanted,
        locals: &mut [SoaTransform],
        models: &[Mat4],
    ) -> Result {
        let [start, middle] = self.limb_corrections(limb, wanted, models)?;
        correct(locals, limb.joints[0], start);
        correct(locals, limb.joints[1], middle);
        Ok(())
    }

    #[inline]
    pub fn solve_head(
        &mut self,
        head: Bone,
        wanted: &Wanted,
        locals: &mut [SoaTransform],
        models: &[Mat4],
    ) -> Result {
        correct(locals, head, self.head_correction(head, wanted, models)?);
        Ok(())
    }
}

#[inline]
fn correct(locals: &mut [SoaTransform], bone: Bone, correction: Quat) {
    let (rotations, lane) = (&mut locals[bone.index() / 4].rotation, bone.index() % 4);
    rotations.set_quat(lane, rotations.quat(lane) * correction);
}
