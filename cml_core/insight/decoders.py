from cml_core.inspection._decoders.decoders import exclusive_pets, top_of_image

__all__ = ["exclusive_pets", "top_of_image"]
