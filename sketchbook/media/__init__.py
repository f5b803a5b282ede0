"""Files in, arrays out: pictures, clips and wind maps. One loader serves every sketch."""
