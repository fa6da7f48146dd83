from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from vitrina.ui.web import upload_route


def test_a_file_that_is_chosen_just_as_a_rerun_begins_still_gets_its_address():
    upload_route.take_over()
    queue, address, element = ForwardMsgQueue(), ForwardMsg(), ForwardMsg()
    address.file_urls_response.response_id = "1"
    element.delta.new_element.markdown.body = "of the run that was replaced"
    queue.enqueue(address)
    queue.enqueue(element)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [address]
