//! Tests of reading and writing files.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "helpers of tests")]

mod bvh;
mod compression;
mod converting;
mod damaged;
mod exercise;
mod fbx;
mod fbx_whole;
mod finding;
mod gltf_reading;
mod gltf_writing;
mod memory;
mod morphs;
mod mutation;
mod players;
mod real_files;
mod reducing;
mod safety;
mod samples;
mod support;
mod text;
mod through_fbx;
