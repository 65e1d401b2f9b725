"""Kernels are classed by whole words of their own names."""

from harness import aorta, trace, write

CLASSES = {
    "attention": [
        "void ck_tile::kentry<256, 2, ck_tile::FmhaBwdDQDKDVKernel<int> >(int)",
        "void flashinfer::SinglePrefillWithKVCacheKernel<int>(int)",
        "_ZN5aiter32pa_bf16_pertokenFp8_gqa8_2tg_4wE",
        "kernel_mha",
        "_fwd_grouped_kernel_stage1",
        "triton_tem_fused_flex_attention_0",
    ],
    "GEMM": [
        "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float>(cublasGemvParams<float>)",
        "bmm_E4m3_E4m3E4m3_Fp32_t128x8x128_sm100f",
        "void ck_tile::kentry<256, ck_tile::GemmKernel<int> >(int)",
        "triton_tem_fused_addmm_3",
        "void wvSplitKQ_hf_sml_<int>(int)",
        "void mul_mat_vec_q<(ggml_type)12, 1>(void const*)",
    ],
    "convolution": ["volta_scudnn_128x64_relu_small_nn_v1", "sm90_xmma_wgrad_implicit_gemm_bf16"],
    "normalisation": [
        "std::enable_if<((8)>(0))&&Packs<half>::exists, void>::type a::rms_norm_kernel<half, 8>(half*)",
        "std::enable_if<(1)<(2), void>::type (anonymous namespace)::RMSNormKernel<half>(half*)",
        "gemma_rmsnorm_kernel",
        "triton_per_fused_add_native_layer_norm_4",
    ],
    "reduction": ["triton_red_fused_reduce_scatter_tensor_sum_7", "void at::native::sbtopk::gatherTopK<float>(int)"],
    "indexing": ["void fbgemm_gpu::permute_2D_data_kernel<true>(int)", "split_embedding_backward_codegen_sgd_kernel"],
    "elementwise": [
        "triton_poi_fused_all_reduce_0",
        "triton_poi_fused__scaled_dot_product_flash_attention_convolution_1",
        "void vllm::rotary_embedding_kernel<c10::BFloat16, true>(long const*)",
        "void vllm::reshape_and_cache_flash_kernel<int>(int)",
        "convert_to_half",
    ],
    "communication": ["ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)"],
    "other": ["void fast_hadamard_transform_kernel<int>(int)", "scanner", "lambert_w", "f(gemm_params, ncclComm*)"],
}


def test_each_kernel_is_in_its_class():
    def class_of(name):
        table = aorta("analyze", write("t.csv", trace([(name, 100)])), "--by", "class", "--format", "csv").stdout
        return table.splitlines()[1].partition(",")[0]

    expected = {name: kind for kind, names in CLASSES.items() for name in names}
    assert {name: class_of(name) for name in expected} == expected


def test_tables_show_a_kernels_own_name_and_not_its_return_type():
    shown = aorta("analyze", write("t.csv", trace([(CLASSES["GEMM"][0], 100)]))).stdout
    assert "internal::gemvx::kernel<" in shown and "enable_if" not in shown
