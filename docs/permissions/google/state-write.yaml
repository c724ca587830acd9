title: Moorage state-write
description: Grant it with state-read
stage: GA
includedPermissions:
- storage.objects.create
- storage.objects.delete
