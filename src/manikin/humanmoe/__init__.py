"""Human-MoE: a latent diffusion model of people, part experts, and the composition of their pictures."""
