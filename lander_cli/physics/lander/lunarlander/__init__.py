"""The craft of Gymnasium's LunarLander, which a mission with `[lunarlander]` flies."""
