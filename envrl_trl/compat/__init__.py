"""All that leans on the insides of TRL, Transformers and Accelerate. Check it when raising their versions."""
