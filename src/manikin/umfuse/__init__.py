"""UMFuse (Jain et al., ICCV 2023): single-view backbones, fused by an appearance retrieval map."""
