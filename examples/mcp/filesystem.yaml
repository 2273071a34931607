# How the tools of @modelcontextprotocol/server-filesystem are put to the gate:
#   aegis mcp --resource dev/fs --config filesystem.yaml -- mcp-server-filesystem /srv/files
# Writing /srv/files/notes/a.txt is then "write" on dev/fs/files/notes/a.txt.

# Paths are named from here. A relative one starts here, and one outside is refused.
root: /srv/files

tools:
  # "resource" takes the place of the tool's name, so that one rule covers a file whichever tool reaches it.
  # "paths" names the arguments that extend it.
  read_file: &read { action: read, resource: files, paths: path }
  read_text_file: *read
  read_media_file: *read
  get_file_info: *read
  read_multiple_files: { action: read, resource: files, paths: paths }

  list_directory: &list { action: list, resource: files, paths: path }
  list_directory_with_sizes: *list
  directory_tree: *list
  search_files: *list

  write_file: &write { action: write, resource: files, paths: path }
  create_directory: *write
  # "params" shows arguments to the policy, and puts them on the permanent ledger.
  edit_file: { action: write, resource: files, paths: path, params: dryRun }
  # Each path is a release, and the call needs them all. Moving a folder moves all
  # that is in it, so it has an action of its own.
  move_file: { action: move, resource: files, paths: [source, destination] }

  # A tool that is not listed is "call" on PREFIX/TOOL.

methods:
  # The client's roots would replace /srv/files.
  roots/list: refuse
