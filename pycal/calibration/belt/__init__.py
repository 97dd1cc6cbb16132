"""The GiViTI calibration test and belt of Nattino, Finazzi and Bertolini (2014, 2016)."""
