//! What the GPU needs that no scene changes.

use eframe::wgpu::util::DeviceExt;
use eframe::wgpu::{self, BindingResource, BindingType, TextureFormat};
use flexor::Vec3;
use flexor_view::Lighting;

/// What egui expects of a texture: sRGB values that are not converted when read.
pub(super) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(super) const SAMPLES: u32 = 4;
/// The floats in the shader's `View`.
pub(super) const VIEW_FLOATS: usize = 3 * 16 + 6 * 4;
/// Position, normal, texture place, colour and alpha cutoff.
pub(super) type Vertex = [f32; 13];
const LIGHTING_SIDE: u32 = 64;

#[derive(Debug)]
pub(super) struct Pipelines {
    pub(super) floor: wgpu::RenderPipeline,
    /// Its blend constant is the layer's opacity.
    pub(super) surface: wgpu::RenderPipeline,
    pub(super) view: wgpu::Buffer,
    pub(super) shared: wgpu::BindGroup,
    picture_layout: wgpu::BindGroupLayout,
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let shared_layout = group_layout(
            device,
            &[uniform, BindingType::Sampler(wgpu::SamplerBindingType::Filtering), texture],
        );
        let picture_layout = group_layout(device, &[texture]);
        let view = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("view"),
            contents: &[0; 4 * VIEW_FLOATS],
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        });
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let lighting =
            filled(device, queue, COLOR, [2 * LIGHTING_SIDE, LIGHTING_SIDE], &lighting_table());
        let resources = [
            view.as_entire_binding(),
            BindingResource::Sampler(&sampler),
            BindingResource::TextureView(&lighting),
        ];
        let shared = group(device, &shared_layout, resources);
        let [floor, surface] = pipelines(device, &[Some(&shared_layout), Some(&picture_layout)]);
        Self { floor, surface, view, shared, picture_layout }
    }

    pub(super) fn picture(
        &self,
        device: &wgpu::Device,
        texture: &wgpu::TextureView,
    ) -> wgpu::BindGroup {
        group(device, &self.picture_layout, [BindingResource::TextureView(texture)])
    }
}

fn pipelines(
    device: &wgpu::Device,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
) -> [wgpu::RenderPipeline; 2] {
    let module = &device.create_shader_module(wgpu::include_wgsl!("scene.wgsl"));
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts,
        ..Default::default()
    });
    let pipeline =
        |name: &str, buffers: &[Option<wgpu::VertexBufferLayout<'_>>], blend, hides: bool| {
            let vertex = format!("{name}_vertex");
            let fragment = format!("{name}_fragment");
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(name),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(&vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                primitive: Default::default(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(hides),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(&fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState { blend, ..COLOR.into() })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
    let vertices = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4, 4 => Float32],
    };
    let by_opacity = wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::Constant,
        dst_factor: wgpu::BlendFactor::OneMinusConstant,
        operation: wgpu::BlendOperation::Add,
    };
    let blend = wgpu::BlendState { color: by_opacity, alpha: by_opacity };
    [pipeline("floor", &[], None, false), pipeline("surface", &[Some(vertices)], Some(blend), true)]
}

fn group_layout(device: &wgpu::Device, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entry =
        |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// Two discs of normals side by side, as the shader reads them.
fn lighting_table() -> Vec<u8> {
    let texel = |index: u32| {
        let column = index % (2 * LIGHTING_SIDE);
        let row = index / (2 * LIGHTING_SIDE);
        let [x, y] = [column % LIGHTING_SIDE, row]
            .map(|at| ((at as f32 + 0.5) / LIGHTING_SIDE as f32 - 0.5) / 0.48);
        let lighting =
            Lighting::on(Vec3::new(x, y, (1.0 - x * x - y * y).max(0.0).sqrt()).normalize());
        let light = if column < LIGHTING_SIDE { lighting.diffuse / 2.0 } else { lighting.sheen };
        light.extend(1.0).to_array().map(|part| (part.sqrt() * 255.0).round() as u8)
    };
    (0..2 * LIGHTING_SIDE * LIGHTING_SIDE).flat_map(texel).collect()
}

/// A texture to read, of one level.
pub(super) fn plain(
    format: TextureFormat,
    [width, height]: [u32; 2],
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub(super) fn filled(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    format: TextureFormat,
    size: [u32; 2],
    texels: &[u8],
) -> wgpu::TextureView {
    let texture =
        device.create_texture_with_data(queue, &plain(format, size), Default::default(), texels);
    texture.create_view(&Default::default())
}

/// An sRGB picture with its smaller levels, so that it does not shimmer from afar.
pub(super) fn mipmapped(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    picture: &flexor_view::Texture,
) -> wgpu::TextureView {
    let format = TextureFormat::Rgba8UnormSrgb;
    let size = [picture.width, picture.height];
    let mut descriptor = plain(format, size);
    descriptor.mip_level_count = descriptor.size.max_mips(descriptor.dimension);
    descriptor.usage |= wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_DST;
    let texture = device.create_texture(&descriptor);
    let layout = wgpu::TexelCopyBufferLayout {
        bytes_per_row: Some(4 * picture.width),
        ..Default::default()
    };
    queue.write_texture(texture.as_image_copy(), &picture.rgba, layout, descriptor.size);

    let level = |base_mip_level| {
        texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    };
    let blitter = wgpu::util::TextureBlitterBuilder::new(device, format)
        .sample_type(wgpu::FilterMode::Linear)
        .build();
    let mut encoder = device.create_command_encoder(&Default::default());
    for smaller in 1..descriptor.mip_level_count {
        blitter.copy(device, &mut encoder, &level(smaller - 1), &level(smaller));
    }
    queue.submit([encoder.finish()]);
    texture.create_view(&Default::default())
}
