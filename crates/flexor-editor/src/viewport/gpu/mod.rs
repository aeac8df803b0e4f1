//! Draws a scene into a texture for egui, whose own pass has no depth buffer.

mod pipelines;

use std::fmt;
use std::sync::Arc;

use eframe::egui::TextureId;
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::util::DeviceExt;
use eframe::wgpu::{self, LoadOp, StoreOp, TextureFormat};
use flexor::Vec3;
use flexor::glam::Mat4;
use flexor_rig::manipulate::Camera;
use flexor_view::{Ground, Scene, Shadow, Surface, Texture, Theme};

use pipelines::{COLOR, DEPTH, Pipelines, SAMPLES, Vertex};

const THEME: Theme = Theme::DARK;

pub(super) struct Gpu {
    state: RenderState,
    pipelines: Pipelines,
    white: wgpu::BindGroup,
    /// Those of the scene that was last uploaded.
    textures: Vec<(Arc<Texture>, wgpu::BindGroup)>,
    scene: Option<Uploaded>,
    target: Option<RenderTarget>,
    /// The view that the target shows of the scene, unless either has changed.
    drawn: Option<Camera>,
}

struct Uploaded {
    ground: Ground,
    shadow: wgpu::BindGroup,
    shadow_square: [f32; 4],
    /// Each layer's opacity and meshes.
    layers: Vec<(f32, Vec<GpuMesh>)>,
}

struct GpuMesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    count: u32,
    picture: wgpu::BindGroup,
}

struct RenderTarget {
    size: [u32; 2],
    samples: wgpu::TextureView,
    depth: wgpu::TextureView,
    resolved: wgpu::TextureView,
    id: TextureId,
}

impl fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Gpu").finish_non_exhaustive()
    }
}

impl Gpu {
    pub(super) fn new(state: &RenderState) -> Self {
        let RenderState { device, queue, .. } = state;
        let pipelines = Pipelines::new(device, queue);
        let white =
            pipelines.picture(device, &pipelines::filled(device, queue, COLOR, [1, 1], &[255; 4]));
        Self {
            state: state.clone(),
            pipelines,
            white,
            textures: Vec::new(),
            scene: None,
            target: None,
            drawn: None,
        }
    }

    pub(super) fn upload(&mut self, scene: &Scene) {
        let surfaces = || scene.layers.iter().flat_map(|layer| &layer.surfaces);
        let textures = || surfaces().filter_map(|surface| surface.texture.as_ref());
        self.textures.retain(|(kept, _)| textures().any(|used| Arc::ptr_eq(kept, used)));
        let RenderState { device, queue, .. } = &self.state;
        for texture in textures() {
            if self.picture_of(texture).is_none() {
                let picture =
                    self.pipelines.picture(device, &pipelines::mipmapped(device, queue, texture));
                self.textures.push((texture.clone(), picture));
            }
        }
        let Shadow { corner, size, darkness } = &scene.shadow;
        let shadow = pipelines::filled(
            device,
            queue,
            TextureFormat::R8Unorm,
            [Shadow::SIDE as u32; 2],
            darkness,
        );
        let meshes = |surfaces: &[Surface]| {
            surfaces.iter().filter_map(|surface| self.mesh_of(surface)).collect()
        };
        self.scene = Some(Uploaded {
            ground: scene.ground,
            shadow: self.pipelines.picture(device, &shadow),
            shadow_square: [corner.x, corner.y, *size, 0.0],
            layers: scene
                .layers
                .iter()
                .map(|layer| (layer.opacity, meshes(&layer.surfaces)))
                .collect(),
        });
        self.drawn = None;
    }

    fn picture_of(&self, texture: &Arc<Texture>) -> Option<&wgpu::BindGroup> {
        self.textures
            .iter()
            .find(|(kept, _)| Arc::ptr_eq(kept, texture))
            .map(|(_, picture)| picture)
    }

    /// There is none for a surface that is empty, or too large for the adapter.
    fn mesh_of(&self, surface: &Surface) -> Option<GpuMesh> {
        let device = &self.state.device;
        let cutoff = surface.alpha_cutoff.unwrap_or(-1.0);
        let mut vertices: Vec<Vertex> = Vec::with_capacity(surface.vertices.len());
        for &flexor_view::Vertex { position: at, normal, uv, color } in &surface.vertices {
            let [red, green, blue, alpha] = color.to_array();
            vertices.push([
                at.x, at.y, at.z, normal.x, normal.y, normal.z, uv.x, uv.y, red, green, blue,
                alpha, cutoff,
            ]);
        }
        let buffer = |contents: &[u8], usage| {
            let fits = (1..=device.limits().max_buffer_size).contains(&(contents.len() as u64));
            fits.then(|| {
                device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents,
                    usage,
                })
            })
        };
        Some(GpuMesh {
            vertices: buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX)?,
            indices: buffer(bytemuck::cast_slice(&surface.triangles), wgpu::BufferUsages::INDEX)?,
            count: 3 * surface.triangles.len() as u32,
            picture: surface
                .texture
                .as_ref()
                .and_then(|texture| self.picture_of(texture))
                .unwrap_or(&self.white)
                .clone(),
        })
    }

    /// The picture of the scene that was last uploaded.
    pub(super) fn draw(&mut self, camera: &Camera, pixels_per_point: f32) -> TextureId {
        let largest = self.state.device.limits().max_texture_dimension_2d;
        let size = (camera.viewport * pixels_per_point)
            .to_array()
            .map(|side| (side.round() as u32).clamp(1, largest));
        let target = match self.target.take() {
            Some(target) if target.size == size => target,
            other => {
                other.inspect(|old| self.state.renderer.write().free_texture(&old.id));
                self.drawn = None;
                RenderTarget::new(&self.state, size)
            }
        };
        if let Some(scene) = &self.scene
            && self.drawn.replace(*camera) != Some(*camera)
        {
            self.render(scene, camera, &target);
        }
        self.target.insert(target).id
    }

    fn render(&self, scene: &Uploaded, camera: &Camera, target: &RenderTarget) {
        let RenderState { device, queue, .. } = &self.state;
        queue.write_buffer(&self.pipelines.view, 0, bytemuck::cast_slice(&scene.view(camera)));
        let mut encoder = device.create_command_encoder(&Default::default());
        for (index, (opacity, meshes)) in scene.layers.iter().enumerate() {
            let mut pass = target.pass(&mut encoder, index, scene.layers.len());
            pass.set_bind_group(0, &self.pipelines.shared, &[]);
            if index == 0 {
                pass.set_pipeline(&self.pipelines.floor);
                pass.set_bind_group(1, &scene.shadow, &[]);
                pass.draw(0..3, 0..1);
            }
            pass.set_pipeline(&self.pipelines.surface);
            // A see-through layer is first drawn unseen, so that only its nearest surface blends.
            for share in (*opacity < 1.0).then_some(0.0).into_iter().chain([f64::from(*opacity)]) {
                pass.set_blend_constant(wgpu::Color { r: share, g: share, b: share, a: share });
                for mesh in meshes {
                    pass.set_bind_group(1, &mesh.picture, &[]);
                    pass.set_vertex_buffer(0, mesh.vertices.slice(..));
                    pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(0..mesh.count, 0, 0..1);
                }
            }
        }
        queue.submit([encoder.finish()]);
    }
}

impl Uploaded {
    /// The shader's `View`.
    fn view(&self, camera: &Camera) -> Vec<f32> {
        let ground = &self.ground;
        let reach =
            camera.target.distance(ground.center) + 2.0 * ground.radius + 10.0 * ground.figure_size;
        let to_camera = Mat4::from_rotation_translation(camera.rotation, camera.eye()).inverse();
        let level = ground.center.project_onto(ground.rotation * Vec3::Y);
        let matrices = [
            camera.view_projection(reach),
            to_camera,
            Mat4::from_rotation_translation(ground.rotation, level),
        ];
        let (middle, _) = ground.locate(ground.center);
        let places = [[middle.x, middle.y, ground.radius, ground.spacing], self.shadow_square];
        let colors = [THEME.backdrop, THEME.floor, THEME.grid, THEME.shadow]
            .map(|color| color.extend(1.0).to_array());
        matrices
            .iter()
            .flat_map(Mat4::to_cols_array)
            .chain(places.into_iter().chain(colors).flatten())
            .collect()
    }
}

impl RenderTarget {
    fn new(state: &RenderState, size: [u32; 2]) -> Self {
        let attachment = |format, sample_count, also| {
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | also;
            let descriptor =
                wgpu::TextureDescriptor { sample_count, usage, ..pipelines::plain(format, size) };
            state.device.create_texture(&descriptor).create_view(&Default::default())
        };
        let [samples, depth] =
            [COLOR, DEPTH].map(|format| attachment(format, SAMPLES, wgpu::TextureUsages::empty()));
        let resolved = attachment(COLOR, 1, wgpu::TextureUsages::TEXTURE_BINDING);
        let id = state.renderer.write().register_native_texture(
            &state.device,
            &resolved,
            wgpu::FilterMode::Nearest,
        );
        Self { size, samples, depth, resolved, id }
    }

    /// The pass for one of `count` layers. Each has a depth of its own.
    fn pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        layer: usize,
        count: usize,
    ) -> wgpu::RenderPass<'a> {
        let [r, g, b] = THEME.backdrop.to_array().map(f64::from);
        let load =
            if layer == 0 { LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }) } else { LoadOp::Load };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.samples,
                depth_slice: None,
                resolve_target: (layer + 1 == count).then_some(&self.resolved),
                ops: wgpu::Operations { load, store: StoreOp::Store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations {
                    load: LoadOp::Clear(1.0),
                    store: StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}
