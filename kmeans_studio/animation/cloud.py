"""How the fit of an animation differs from that of a still."""

from kmeans_studio.imaging.cloud import UPRIGHT, ColourCloud, Leaning

# What the eye follows is often small and in few frames, so it is rare beside the background. Rare hues get more say.
_LEANING = Leaning(colour_scale=1.3, compression=0, chroma_power=0, area_power=0.93)
_FEWEST_COLOURS = 16  # a smaller palette leans in its own way


class AnimationCloud(ColourCloud):
    def leaning(self, k: int) -> Leaning:
        as_still = super().leaning(k)
        is_film = self.perceptual and not self.histogram.is_drawn
        return _LEANING if is_film and k >= _FEWEST_COLOURS and as_still == UPRIGHT else as_still
