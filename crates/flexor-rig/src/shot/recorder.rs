//! A bake records its poses with [`flexor::PoseRecorder`].
