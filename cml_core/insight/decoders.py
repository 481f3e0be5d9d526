from cml_core.inspection._decoders import exclusive_pets, top_of_image

__all__ = ["exclusive_pets", "top_of_image"]
