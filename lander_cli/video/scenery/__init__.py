"""The sky and the Moon, which any kind's painter may use."""
