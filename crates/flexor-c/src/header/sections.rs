//! The order of the header. C needs each type before its first use.

use crate::boundary::describe::CType;
use crate::boundary::{Handle, Transform};
use crate::ik::{aim, body, chain, goal, ground_query, grounding, humanoid, limb, limits, solver};
use crate::{
    actor, blend, clip, document, graph, mesh, model, pack, pose, ragdoll, skeleton, skin, springs,
    turn_limit,
};

/// A heading, the definitions of some types, and then the functions of some modules.
macro_rules! section {
    ($heading:literal; $($type:ty),*; $($($module:ident)::+),*) => {
        [
            format!("/* ==== {} */\n\n", $heading),
            $(<$type>::definition(),)*
            $($($module)::+::functions(),)*
        ]
        .concat()
    };
}

pub(super) fn all() -> String {
    [poses(), solvers(), physics(), graphs(), actors(), documents()].concat().concat()
}

fn poses() -> Vec<String> {
    vec![
        section!("Skeletons"; Transform, Handle<skeleton::Skeleton>; skeleton),
        section!("Poses"; Handle<pose::Pose>, pose::PoseArrays; pose),
        section!("Clips";
            Handle<clip::Clip>, clip::Property, clip::Interpolation, clip::Curve, clip::ClipInfo;
            clip),
        section!("Blending"; Handle<blend::Mask>; blend),
        section!("Model matrices"; Handle<model::ModelPose>; model),
        section!("Skins"; Handle<skin::Skin>; skin),
        section!("Meshes"; Handle<mesh::Mesh>, mesh::MeshData; mesh),
    ]
}

fn solvers() -> Vec<String> {
    use ground_query::{GroundQuery, Hit, Probe};
    use grounding::{Grounding, GroundingFrame, GroundingSettings, GroundingState, Leg};
    vec![
        section!("Solvers. Each works in place, and checks only the bones that it needs.";
            Handle<solver::Solver>, goal::Goal, goal::Reach, goal::Outcome, solver::FoldShape;
            solver),
        section!("Limbs"; limb::TwoBoneSettings, limb::FoldSettings; limb),
        section!("Aims"; aim::AimSettings; aim),
        section!("Limits"; limits::Swing, limits::Limits, Handle<limits::Limiter>; limits),
        section!("Limits for a person";
            humanoid::BodyPart, humanoid::HumanoidPart, humanoid::HumanoidSettings;
            humanoid),
        section!("Chains";
            chain::Chain, chain::CcdSettings, chain::Restarts, chain::DampedChainSettings;
            chain),
        section!("Whole bodies";
            Handle<body::Body>, Handle<body::BodyScratch>, body::Method, body::Effector,
            body::BodyJoint, body::BodyDescription;
            body),
        section!("Grounding";
            Handle<Grounding>, Handle<GroundingState>, Leg, GroundingSettings, GroundingFrame,
            Probe, Hit, GroundQuery;
            grounding),
        section!("Turn limits";
            Handle<turn_limit::TurnLimit>, Handle<turn_limit::TurnLimitState>;
            turn_limit),
    ]
}

fn physics() -> Vec<String> {
    use ragdoll::description::{
        Drive, Motion, Posture, RagdollDescription, RagdollJoint, RigidBody,
    };
    use ragdoll::{convert, profile, shape};
    use springs::description::{
        Collider, ColliderKind, SpringChain, SpringJoint, SpringsDescription,
    };
    use springs::{set, state};
    vec![
        section!("Springs";
            Handle<set::Springs>, SpringJoint, ColliderKind, Collider, SpringChain,
            SpringsDescription, set::SpringsInfo;
            set),
        section!("Springs in motion"; Handle<state::SpringState>, state::SpringFrame; state),
        section!("Ragdolls";
            Handle<profile::Ragdoll>, Motion, RigidBody, shape::ShapeKind, shape::Shape, Drive,
            RagdollJoint, Posture, RagdollDescription, profile::RagdollInfo;
            profile),
        section!("Ragdolls in motion. A `placement` is the character's in the world, with one \
            positive\n * scale on all axes, or NULL for the origin.";
            Handle<convert::RagdollState>, convert::RigidState;
            convert),
    ]
}

fn graphs() -> Vec<String> {
    use graph::{builder, instance, names, poses, smoothed, solvers};
    vec![
        section!("Graphs";
            Handle<builder::GraphBuilder>, Handle<builder::Graph>, names::Node, names::Parameter;
            builder),
        section!("Nodes. Each gives the same bits as the call that it wraps.";
            poses::Playback, solvers::GoalInputs, solvers::FoldShapeInputs,
            smoothed::GroundingInputs, smoothed::SpringInputs;
            poses, solvers, smoothed),
        section!("Graphs in motion"; Handle<instance::Instance>; instance),
    ]
}

fn actors() -> Vec<String> {
    use actor::{building, commands, frame, results};
    vec![
        section!("Packs";
            Handle<pack::Pack>, pack::PackInfo, pack::PackClip, pack::Morph, pack::Event,
            pack::Contact;
            pack),
        section!("Actors";
            Handle<building::Actor>, building::Movement, building::ActorSettings, building::Layer;
            building),
        section!("Telling an actor what to do";
            commands::Ending, commands::Play, commands::Hand, commands::Hold, commands::HandGoal;
            commands),
        section!("An actor's frame, alone or in a crowd"; Handle<frame::Crowd>; frame),
        section!("Reading an actor"; results::Control, results::ActorInfo; results),
    ]
}

fn documents() -> Vec<String> {
    use document::{character, edit, face, open, output, rig, shot};
    vec![
        section!("Documents. From here on, nothing is in a library built without the \
            `documents` feature.\n * Calls that work on a whole shot use every core, on threads \
            that end before they return.";
            Handle<document::Document>, open::UpAxis, open::RootPositions, open::OpenOptions,
            open::DocumentInfo;
            open, character),
        section!("Rigs";
            rig::ComponentKind, rig::ComponentRole, rig::ComponentSide, rig::ComponentPlace,
            rig::Component, rig::RigHandle;
            rig, face),
        section!("Edits"; edit::Operation, edit::Ease, edit::Pivot, edit::Edit; edit, shot),
        section!("Baking and saving"; output::BakeSettings; output),
    ]
}
